from hypembed.cli import main

main()
