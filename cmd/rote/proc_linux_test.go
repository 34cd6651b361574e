package main

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A pid is a process, which is read through /proc. One that has gone reads as empty.
type pid int

func (p pid) read(name string) []byte {
	text, _ := os.ReadFile(path.Join("/proc", strconv.Itoa(int(p)), name))
	return text
}

// stat returns a field of the process's stat, by its number in proc(5).
func (p pid) stat(field int) int {
	text := p.read("stat")
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:])) // from the third, after the name
	if len(fields) <= field-3 {
		return 0
	}
	n, _ := strconv.Atoi(fields[field-3])
	return n
}

const statParent, statGroup, statUser, statSystem, statChildUser, statChildSystem = 4, 5, 14, 15, 16, 17

func processes() (all []pid) {
	names, _ := filepath.Glob("/proc/[0-9]*")
	for _, name := range names {
		n, _ := strconv.Atoi(path.Base(name))
		all = append(all, pid(n))
	}
	return all
}

// descendants returns the process's children, their children and so on.
func (p pid) descendants() []pid {
	children := map[pid][]pid{}
	for _, other := range processes() {
		parent := pid(other.stat(statParent))
		children[parent] = append(children[parent], other)
	}
	all := children[p]
	for i := 0; i < len(all); i++ {
		all = append(all, children[all[i]]...)
	}
	return all
}

const tick = 10 * time.Millisecond

// cpu is the time that all the process's threads have run.
func (p pid) cpu() time.Duration { return time.Duration(p.stat(statUser)+p.stat(statSystem)) * tick }

// serverCPU is the time that a process and its children have run, if each has one thread. Ticks would be too coarse.
func (p pid) serverCPU() time.Duration {
	total := time.Duration(p.stat(statChildUser)+p.stat(statChildSystem)) * tick // those that have ended
	for _, member := range append(p.descendants(), p) {
		ran, _, _ := strings.Cut(string(member.read("schedstat")), " ")
		nanoseconds, _ := strconv.ParseInt(ran, 10, 64)
		total += time.Duration(nanoseconds)
	}
	return total
}

// ownMemory leaves out the program's text, whose pages come and go with other processes.
var ownMemory = regexp.MustCompile(`Rss(?:Anon|Shmem):\s+(\d+)`)

func (p pid) megabytes() (total float64) {
	for _, found := range ownMemory.FindAllSubmatch(p.read("status"), -1) {
		kilobytes, _ := strconv.ParseFloat(string(found[1]), 64)
		total += kilobytes * 1024 / 1e6
	}
	return total
}

// figure returns the number that follows a name at the start of a line, as in Redis's INFO and in /metrics.
func figure(text, name string) float64 {
	_, rest, _ := strings.Cut(text, "\n"+name)
	rest, _, _ = strings.Cut(rest, "\n")
	n, _ := strconv.ParseFloat(strings.TrimSpace(rest), 64)
	return n
}
