from holoeval.cli import main

main()
