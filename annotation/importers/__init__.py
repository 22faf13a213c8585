"""Reading the files that users bring, in any layout, into a design."""
