"""What TIFA and DSG share: questions about a prompt, and answers from each image."""
