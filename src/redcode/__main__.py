from redcode.cli import main

main()
