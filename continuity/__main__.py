from continuity.cli.main import main

main()
