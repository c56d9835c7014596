from factlink.cli import main

main()
