from nnship.commands.program import main

main()
