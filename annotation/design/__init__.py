"""What a study is made of, as plain values. Importers give it, and all else reads it."""
