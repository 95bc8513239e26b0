from trundle.cli.app import main

main()
