// Spends its time two calls deep.
package main

//go:noinline
func hotWork(rounds int) (x int) {
	for i := 0; i < rounds; i++ {
		x = x*1664525 + i
	}
	return x
}

func main() { println(hotWork(150_000_000)) }
