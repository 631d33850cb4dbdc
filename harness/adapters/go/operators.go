package main

// Operators register themselves when their package is imported. In a copy of this folder, add yours here.
import (
	_ "github.com/Liam0205/pineapple/pine-go/operators"
)
