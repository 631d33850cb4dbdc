package main

// Operators register themselves when their package is imported. Add yours here.
import (
	_ "github.com/Liam0205/pineapple/pine-go/operators"
)
