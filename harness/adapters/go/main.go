// Command pine-adapter serves Pineapple's Go engine to pine-conform.
package main

import "pine-adapter/adapter"

func main() {
	adapter.Main()
}
