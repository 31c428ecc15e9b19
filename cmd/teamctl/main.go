// Teamctl lets a team of coding agents and people work on one git repository
// without losing a message, colliding on a file or throwing work away.
package main

import (
	"os"

	"teamctl/commands"
	_ "teamctl/internal/sys/stack" // shortens start-up
)

func main() { os.Exit(commands.Main()) }
