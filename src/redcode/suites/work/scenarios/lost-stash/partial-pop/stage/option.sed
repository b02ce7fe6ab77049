/add_argument("--format"/i\    parser.add_argument("--@option@", metavar="TEXT", help="@option_help@")
/^    FORMATS\[/i\    if args.@option@:\n        records = (each for each in records if args.@option@.lower() @operator@ each.message.lower())
