"""Reading plain text, Markdown, HTML, Word and PDF files, and listing a folder of them."""
