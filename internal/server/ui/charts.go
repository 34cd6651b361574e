package ui

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/jobs"
)

// A chart is drawn in SVG, one unit wide for each step and 100 high.
type chart struct {
	Title, Unit string
	// Top is the value at the top edge, and Peak the highest that is reached.
	Top, Middle, Peak int64
	Span              time.Duration
	Layers            []layer
	Steps             []chartStep
}

// A chartStep is what a reader is told of one step.
type chartStep struct {
	At   time.Time
	Note string
}

type layer struct {
	Class, Name string
	value       func(views.Point) int64
	// Path is filled, and Edge is drawn as a line.
	Path, Edge string
}

func charts(a views.Activity) []chart {
	per := "jobs per " + span(time.Duration(a.StepSeconds)*time.Second)
	return []chart{
		newChart(a, "Throughput", per,
			layer{Class: "replay", Name: "replayed", value: func(p views.Point) int64 { return p.Replayed }},
			layer{Class: "model", Name: "not replayed",
				value: func(p views.Point) int64 { return p.Succeeded - p.Replayed }}).asBars(a),
		newChart(a, "Backlog", "unfinished jobs",
			layer{Class: "running", Name: "unfinished", value: func(p views.Point) int64 { return p.Backlog }}).asArea(a),
		newChart(a, "Failures", per, layer{Class: "failed", Name: "failed or in doubt",
			value: func(p views.Point) int64 { return p.Failed }}).asBars(a),
	}
}

func newChart(a views.Activity, title, unit string, layers ...layer) chart {
	c := chart{Title: title, Unit: unit, Layers: layers,
		Span: time.Duration(a.StepSeconds) * time.Second * time.Duration(len(a.Points))}
	for _, p := range a.Points {
		var sum int64
		var parts []string
		for _, l := range layers {
			sum += l.value(p)
			parts = append(parts, number(l.value(p))+" "+l.Name)
		}
		c.Peak, c.Steps = max(c.Peak, sum), append(c.Steps, chartStep{p.At, strings.Join(parts, ", ")})
	}
	c.Top = roundUp(c.Peak)
	c.Middle = c.Top / 2
	return c
}

// Half is how long ago the middle of the chart was.
func (c chart) Half() time.Duration { return c.Span / 2 }

// asBars stacks the layers.
func (c chart) asBars(a views.Activity) chart {
	for i, p := range a.Points {
		y := 100.0
		for j, l := range c.Layers {
			if n := l.value(p); n > 0 {
				height := max(share(n, c.Top), 1) // one job among thousands still shows
				y -= height
				c.Layers[j].Path += fmt.Sprintf("M%d.14 %.1fh.72v%.1fh-.72z", i, y, height)
			}
		}
	}
	return c
}

// asArea draws the only layer through each step's end.
func (c chart) asArea(a views.Activity) chart {
	l := &c.Layers[0]
	l.Edge = fmt.Sprintf("M0 %.1f", 100-share(l.value(a.Points[0]), c.Top))
	for i, p := range a.Points {
		l.Edge += fmt.Sprintf("L%d %.1f", i+1, 100-share(l.value(p), c.Top))
	}
	l.Path = l.Edge + "V100H0z"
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
		{State: jobs.Succeeded, Count: s.Succeeded}, {State: jobs.Suspect, Count: s.Suspect},
		{State: jobs.Skipped, Count: s.Skipped},
		{State: jobs.Failed, Count: s.Failed}, {State: jobs.InDoubt, Count: s.InDoubt},
		{State: jobs.Canceled, Count: s.Canceled}, {State: jobs.Waiting, Count: s.Waiting},
		{State: jobs.Paused, Count: s.Paused},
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
