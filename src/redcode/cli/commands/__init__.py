"""One module for each command, named as it is, with a `command` function or an `app` of subcommands."""
