package cli

// app is the old name of program, which surface_test.go still uses.
//
//go:fix inline
type app = program
