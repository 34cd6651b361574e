package pages

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/rote/rote/internal/inspect"
	"github.com/rote/rote/jobs"
)

// A chart is drawn in SVG, one unit wide for each step and 100 high.
type chart struct {
	Title, Unit string
	// Top is the value at the top edge, and Peak the highest that is reached.
	Top, Middle, Peak int64
	Span              time.Duration
	Layers            []layer
	// Notes say, for each step, what a pointer over it is told.
	Notes []string
}

type layer struct {
	Class, Name string
	value       func(inspect.Point) int64
	Path        string
}

func charts(a inspect.Activity) []chart {
	per := "jobs per " + span(time.Duration(a.StepSeconds)*time.Second)
	return []chart{
		newChart(a, "Throughput", per, bar,
			layer{Class: "replay", Name: "replayed", value: func(p inspect.Point) int64 { return p.Replayed }},
			layer{Class: "model", Name: "not replayed", value: func(p inspect.Point) int64 { return p.Succeeded - p.Replayed }}),
		newChart(a, "Backlog", "unfinished jobs", block, layer{Class: "running", Name: "unfinished", value: func(p inspect.Point) int64 { return p.Backlog }}),
		newChart(a, "Failures", per, bar, layer{Class: "failed", Name: "failed or in doubt", value: func(p inspect.Point) int64 { return p.Failed }}),
	}
}

// The width of a step's mark: bars stand apart, and blocks join into an area.
const bar, block = 0.72, 1.0

func newChart(a inspect.Activity, title, unit string, width float64, layers ...layer) chart {
	step := time.Duration(a.StepSeconds) * time.Second
	c := chart{Title: title, Unit: unit, Layers: layers, Span: step * time.Duration(len(a.Points))}
	for i, p := range a.Points {
		var sum int64
		var parts []string
		for _, l := range layers {
			sum += l.value(p)
			parts = append(parts, number(l.value(p))+" "+l.Name)
		}
		when := "Now"
		if ago := len(a.Points) - 1 - i; ago > 0 {
			when = span(time.Duration(ago)*step) + " ago"
		}
		c.Peak, c.Notes = max(c.Peak, sum), append(c.Notes, when+": "+strings.Join(parts, ", "))
	}
	c.Top = roundUp(c.Peak)
	c.Middle = c.Top / 2
	for i, p := range a.Points {
		y := 100.0
		for j, l := range layers {
			if n := l.value(p); n > 0 {
				height := max(share(n, c.Top), 1) // one job among thousands still shows
				y -= height
				layers[j].Path += fmt.Sprintf("M%.2f %.1fh%.2fv%.1fh-%.2fz", float64(i)+(1-width)/2, y, width, height, width)
			}
		}
	}
	return c
}

// roundUp returns a round number, at least n, whose half is whole.
func roundUp(n int64) int64 {
	unit := int64(math.Pow(10, math.Floor(math.Log10(float64(max(n, 1))))))
	for _, times := range []int64{1, 2, 3, 4, 6, 8} {
		if top := times * unit; top >= max(n, 4) && top%2 == 0 {
			return top
		}
	}
	return 10 * unit
}

// A stretch is one state's part of a progress bar that is 100 wide.
type stretch struct {
	State    jobs.State
	Count    int64
	X, Width float64
}

func progress(s jobs.Status) (parts []stretch) {
	var x float64
	for _, p := range []stretch{
		{State: jobs.Succeeded, Count: s.Succeeded}, {State: jobs.Failed, Count: s.Failed}, {State: jobs.InDoubt, Count: s.InDoubt},
		{State: jobs.Canceled, Count: s.Canceled}, {State: jobs.Waiting, Count: s.Waiting}, {State: jobs.Paused, Count: s.Paused},
		{State: jobs.Running, Count: s.Running}, {State: jobs.Queued, Count: s.Queued},
	} {
		if p.Count > 0 {
			p.X, p.Width = x, max(share(p.Count, s.Total), 0.6) // one job among thousands still shows
			parts, x = append(parts, p), x+p.Width
		}
	}
	for i := range parts {
		parts[i].X, parts[i].Width = parts[i].X*100/x, parts[i].Width*100/x
	}
	return parts
}
