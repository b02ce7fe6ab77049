"""Cases that users write, in files or in a package of their own. docs/reference/own-cases.md describes the format."""
