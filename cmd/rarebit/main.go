// Command rarebit trains, judges and runs detectors of rare attacks.
package main

import (
	"os"

	"example.com/rarebit/internal/cli"
)

func main() { os.Exit(cli.Main()) }
