package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/store/pg"
)

// A holding is something that must stay flat. Its limits are on medians and on a worker at rest, so they pass over what
// a fault or a busy machine adds for a while.
type holding struct {
	name string
	// The median of a soak's last third may be above that of the second by slack, and a quarter of what work adds.
	slack float64
	// No third's median may be more than ceiling above the start, since a fault also clears some leaks away.
	ceiling float64
	// When the work has ended, it must come back to within kept of the start.
	kept float64
}

var holdings = []holding{
	{"The worker's memory, MB", 15, 220, 100},
	{"Its live heap, with the collector's ballast, MB", 3, 60, 40},
	{"Its goroutines", 60, 400, 8},
	{"Its open files", 15, 160, float64(8 + 10*runtime.GOMAXPROCS(0))}, // Its pools for Postgres and Redis may have filled.
	{"Its browser processes", 4, 40, 0},
	{"Their memory, MB", 80, 900, 0},
	{"Temporary disk, MB", 2, 20, 0},
	{"Both workers' connections to Postgres", 4, 20, 16},
	{"Keys in Redis", 20, 160, 100},
}

// A sample has a value for each holding.
type sample []float64

func (s *soak) sample(ctx context.Context) (sample, error) {
	metrics, errMetrics := s.scrape(ctx)
	connections, errPostgres := pg.Value[float64](ctx, s.db,
		`SELECT count(*) FROM pg_stat_activity WHERE application_name LIKE 'rote%'`)
	keys, errRedis := s.redis.DBSize(ctx).Result()
	worker, browsers := pid(s.survivor.Process.Pid), s.browserFamily()
	var browserMemory, disk float64
	for _, p := range browsers {
		browserMemory += p.megabytes()
	}
	_ = filepath.Walk(s.temp, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() { // Files come and go meanwhile.
			disk += float64(info.Size()) / 1e6
		}
		return nil
	})
	files, _ := os.ReadDir(fmt.Sprint("/proc/", worker, "/fd"))
	return sample{
		worker.megabytes(), liveHeap(metrics), figure(metrics, "go_goroutines "), float64(len(files)),
		float64(len(browsers)), browserMemory, disk, connections, float64(keys),
	}, cmp.Or(errMetrics, errPostgres, errRedis)
}

// sampleHoldings samples until ctx ends. It leaves out the moments when a server is away.
func (s *soak) sampleHoldings(ctx context.Context) (samples []sample) {
	for clock.Sleep(ctx, min(*soakLength/90, 3*time.Second), nil) == nil {
		if now, err := s.sample(ctx); err == nil {
			samples = append(samples, now)
		}
	}
	return samples
}

// awaitRest waits until the idle worker has let go of its browsers, connections and goroutines.
func (s *soak) awaitRest(start sample) (now sample) {
	s.await("the survivor holds no more than at its start", func() bool {
		time.Sleep(time.Second)
		var err error
		now, err = s.sample(s.Context())
		for i, h := range holdings {
			if now[i] > start[i]+h.kept {
				return false
			}
		}
		return err == nil
	})
	return now
}

// liveHeap is the megabytes that the last collection kept, which is what the next one's goal is worked out from.
func liveHeap(metrics string) float64 {
	return figure(metrics, "go_memstats_next_gc_bytes ") / (1 + figure(metrics, "go_gc_gogc_percent ")/100) / 1e6
}

func (s *soak) scrape(ctx context.Context) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.metrics+"/metrics", nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("/metrics answered %s", response.Status)
	}
	text, err := io.ReadAll(response.Body)
	return string(text), err
}

// judgeHoldings compares the thirds only if they are alike, which takes every kind of fault in each.
func (s *soak) judgeHoldings(start sample, samples []sample, atRest sample, alike bool) {
	if len(samples) < 30 {
		s.Fatalf("the survivor answered only %d times", len(samples))
	}
	fmt.Println("\n| | At the start | First third | Second | Last | Peak | At rest |\n|---|---|---|---|---|---|---|")
	for i, h := range holdings {
		var medians [3]float64
		var peak float64
		for third := range medians {
			var values []float64
			for _, sample := range samples[third*len(samples)/3 : (third+1)*len(samples)/3] {
				values = append(values, sample[i])
			}
			slices.Sort(values)
			medians[third], peak = values[len(values)/2], max(peak, slices.Max(values))
		}
		fmt.Printf("| %s | %.3g | %.3g | %.3g | %.3g | %.4g | %.3g |\n", h.name, start[i], medians[0], medians[1], medians[2],
			peak, atRest[i])
		switch {
		case peak <= 0:
			s.Errorf("%s: nothing was measured", h.name)
		case alike && medians[2] > medians[1]+(medians[1]-start[i])/4+h.slack, slices.Max(medians[:]) > start[i]+h.ceiling:
			s.Errorf("%s: %.4g is not flat", h.name, medians)
		}
	}
}
