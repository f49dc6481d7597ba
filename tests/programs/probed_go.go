// Each goroutine outgrows its stack inside the probed function.
package main

import "fmt"

//go:noinline
func descend(depth int) int {
	var room [512]int
	room[depth] = depth
	if depth == 1 {
		return 1
	}
	return descend(depth-1) + room[depth]
}

func main() {
	results := make(chan int)
	sum := 0
	for i := 0; i < 4; i++ {
		go func() { results <- descend(50) }()
		sum += <-results
	}
	fmt.Printf("sum=%d\n", sum)
}
