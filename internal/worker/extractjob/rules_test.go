package extractjob

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/task"
)

func TestBisectFindsTheLastRightResult(t *testing.T) {
	findings := map[byte]finding{'r': wasRight, 'w': wasWrong, '?': inconclusive}
	for results, want := range map[string]int{
		"": -1, "w": -1, "r": 0, "rrrrrrr": 6, "wwwwwww": -1, "rrrwwww": 2, "rrrrrrw": 5,
		"rrr??rrww":                  6, // it looks past pages that tell nothing
		"rr???wwww":                  1, // and takes those next to the fault for wrong
		"r????????????????????????r": 0,
	} {
		if got := bisect(-1, len(results), func(at int) finding { return findings[results[at]] }); got != want {
			t.Errorf("bisect(%q) = %d, want %d", results, got, want)
		}
	}
}

func TestBisectReadsTenPagesOfAThousand(t *testing.T) {
	for firstWrong := range 1001 {
		probes := 0
		got := bisect(-1, 1000, func(at int) finding {
			if probes++; at < firstWrong {
				return wasRight
			}
			return wasWrong
		})
		if got != firstWrong-1 || probes > 10 {
			t.Fatalf("a fault from %d on: the last right one is %d, after %d probes", firstWrong, got, probes)
		}
	}
}

func TestSpotChecksAreSpreadOverTheRightResults(t *testing.T) {
	for right, want := range map[int][]int{7: nil, 16: {4, 12}, 1600: {100, 300, 500, 700, 900, 1100, 1300, 1500}} {
		var probed []int
		found := mixed(right, func(at int) finding {
			probed = append(probed, at)
			return inconclusive
		})
		if found || !slices.Equal(probed, want) {
			t.Errorf("before %d: mixed is %t after probing %v, want %v", right, found, probed, want)
		}
	}
	if !mixed(16, func(int) finding { return wasWrong }) {
		t.Error("a wrong result was overlooked")
	}
}

func TestAnAuditNeedsAReasonAndAFullerWayToRead(t *testing.T) {
	for what, c := range map[string]struct {
		trigger
		hasModel, raw, mayRender, want bool
	}{
		"no reason":                  {trigger{}, true, true, true, false},
		"scheduled":                  {trigger{scheduled: true}, true, false, true, true},
		"closing":                    {trigger{closing: true}, true, true, false, true},
		"an alarm":                   {trigger{alarm: "price is constant"}, true, true, true, true},
		"no model, but a browser":    {trigger{scheduled: true}, false, true, true, true},
		"no model, already rendered": {trigger{scheduled: true}, false, false, true, false},
		"no model and no browser":    {trigger{closing: true}, false, true, false, false},
	} {
		if got := c.due(c.hasModel, c.raw, c.mayRender); got != c.want {
			t.Errorf("%s: due is %t", what, got)
		}
	}
}

func TestASiteIsUnlearnableAfterManyMissesUntilALayoutIsTrusted(t *testing.T) {
	for pending, want := range map[int]int{0: 30, 5: 40, 1000: 230} {
		s, misses := &site{}, 0
		for ; !s.unlearnable(); misses++ {
			s.noteMiss(0, pending)
		}
		if misses != want {
			t.Errorf("with %d layouts pending it took %d misses, want %d", pending, misses, want)
		}
		if s.noteMiss(1, 0); s.unlearnable() {
			t.Error("a newly trusted layout changed nothing")
		}
	}
}

func TestTheLatestOtherReplaysComeFirst(t *testing.T) {
	s := &site{}
	for _, url := range []string{"a", "b", "c", "own", "c"} {
		s.noteReplayed(url)
	}
	if got := s.othersReplayed("own"); !slices.Equal(got, []string{"c", "b"}) {
		t.Errorf("got %v", got)
	}
}

func TestTheRowLockGoesToTheEarliestRowThatStillWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l rowLock
		var order []int64
		if err := l.lock(t.Context(), 9); err != nil {
			t.Fatal(err)
		}
		canceled, cancel := context.WithCancel(t.Context())
		for job, ctx := range map[int64]context.Context{5: t.Context(), 1: canceled, 3: t.Context(), 7: t.Context()} {
			go func() {
				if l.lock(ctx, job) == nil {
					order = append(order, job)
					l.unlock()
				}
			}()
		}
		synctest.Wait()
		cancel()
		synctest.Wait()
		l.unlock()
		if synctest.Wait(); !slices.Equal(order, []int64{3, 5, 7}) || l.held {
			t.Errorf("the order was %v, and held is %t", order, l.held)
		}
	})
}

func TestASiteIsLoneOnlyInAScatteredBatch(t *testing.T) {
	for hosts, want := range map[string]bool{"abc": true, "ab": false, "abcdd": true, "aabcd": false, "abcddd": false} {
		var urls []string
		for _, host := range hosts {
			urls = append(urls, fmt.Sprintf("https://%c.example/page", host))
		}
		if got := loneSites(urls)(cache.SiteOf(urls[0])); got != want {
			t.Errorf("among %s, the first is lone: %t", hosts, got)
		}
	}
}

func TestAResultIsWrittenInTheSchemasOrder(t *testing.T) {
	shape := &task.Shape{Item: &task.Shape{Fields: []*task.Shape{{Name: "z"}, {Name: "a", Nullable: true}, {Name: "m"}}}}
	data := decode([]byte(`[{"a":null,"m":null,"z":"<b>"},{"m":1.50}]`))
	dropNulls(shape, data)
	if got, err := encode(shape, data); err != nil || string(got) != `[{"z":"<b>","a":null},{"m":1.50}]` {
		t.Errorf("got %s, %v", got, err)
	}
}
