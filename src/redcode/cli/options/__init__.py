"""Groups of options that commands share. They import the library only on use, to keep --help quick."""
