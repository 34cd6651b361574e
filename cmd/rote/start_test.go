package main

import (
	"strings"
	"testing"
)

// BenchmarkStart times a whole `rote run` of one URL whose recipe is known:
// alone, when it starts and stops the private servers, and beside a command that holds them.
func BenchmarkStart(b *testing.B) {
	binary, shop := build(b), openShop(b, nil)
	for _, servers := range []string{"alone", "beside"} {
		b.Run(servers, func(b *testing.B) {
			l := newLoad(b, binary)
			l.write("task.yaml", kettleTask+"rate: unlimited\nrender: never\n"+examples(shop))
			l.timed("run", "task.yaml", "--url", shop+"/p/1")
			if servers == "beside" {
				defer l.holdServers()()
			}
			for b.Loop() {
				if _, result, _ := l.timed("run", "task.yaml", "--url", shop+"/p/2"); !strings.Contains(result, `"source":"replay"`) {
					b.Fatal(result)
				}
			}
		})
	}
}
