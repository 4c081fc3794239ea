from graphlms.cli import main

main()
