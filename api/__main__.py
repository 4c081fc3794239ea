from graphlms.cli.main import main

main()
