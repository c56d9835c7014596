from factlink.cli.main import main

main()
