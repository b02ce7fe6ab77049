"""Cases that users write, in files or in a package of their own. docs/own-cases.md describes the format."""
