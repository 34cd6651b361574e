package schedule

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // every worker must know every zone

	"github.com/robfig/cron/v3"

	"github.com/rote/rote/internal/rows/output"
	"github.com/rote/rote/internal/rows/s3"
	"github.com/rote/rote/task"
)

// A Spec says when a schedule fires, and what becomes of each run.
type Spec struct {
	// One of Cron and Every is set.
	Cron  string `json:"cron,omitempty"`
	Every string `json:"every,omitempty"`
	// TimeZone is that of Cron and of date variables. Empty means UTC.
	TimeZone string `json:"time_zone,omitempty"`
	// Overlap starts a run even while the last is unfinished. Otherwise that tick is skipped.
	Overlap  bool   `json:"overlap,omitempty"`
	Queue    string `json:"queue,omitempty"`
	Priority string `json:"priority,omitempty"`
	// Out is an absolute path or an s3:// address that a worker will write, with date variables.
	// Take it only from someone who may write the workers' files, and use their credentials.
	Out string `json:"out,omitempty"`
	// Pipe names a command in the workers' settings.
	Pipe   string `json:"pipe,omitempty"`
	Format string `json:"format,omitempty"`
}

var plainName = regexp.MustCompile(`^[\w.-]{1,64}$`)

// Check reports the spec's first mistake.
func (s Spec) Check() error {
	if _, err := s.timing(); err != nil {
		return err
	}
	path, err := task.FillDates(s.Out, time.Now())
	if err == nil && s3.IsAddress(path) {
		_, _, err = s3.Split(path)
	}
	switch {
	case err != nil:
		return err
	case path != "" && !s3.IsAddress(path) && !filepath.IsAbs(path):
		return fmt.Errorf("the file %s needs an absolute path", s.Out)
	case !slices.Contains([]string{"", "high", "normal", "low"}, s.Priority):
		return fmt.Errorf("the priority must be high, normal or low, not %q", s.Priority)
	case s.Queue != "" && !plainName.MatchString(s.Queue):
		return fmt.Errorf("%q is not a queue's name", s.Queue)
	case s.Pipe != "" && !plainName.MatchString(s.Pipe):
		return errors.New("a pipe is a name; put its command in the workers' ROTE_PIPE_<NAME>")
	}
	_, err = output.Choose(s.Format, path)
	return err
}

// A timing says when ticks fall.
type timing struct {
	zone  *time.Location
	every time.Duration
	cron  *cron.SpecSchedule
}

func (s Spec) timing() (*timing, error) {
	zone, err := time.LoadLocation(s.TimeZone)
	if err != nil || s.TimeZone == "Local" {
		return nil, fmt.Errorf("%q is not a time zone; use a name such as Europe/Berlin or UTC", s.TimeZone)
	}
	t := &timing{zone: zone}
	switch {
	case (s.Cron == "") == (s.Every == ""):
		return nil, errors.New(`a schedule needs either a cron line, such as "0 7 * * *", or an interval, such as 6h`)
	case s.Every != "":
		t.every, err = parseInterval(s.Every)
		return t, err
	case strings.Contains(s.Cron, "TZ="):
		return nil, errors.New("give the time zone by itself, not in the cron line")
	}
	parsed, err := cron.ParseStandard(sundayAsZero(s.Cron))
	if err != nil {
		return nil, fmt.Errorf("the cron line %q: %w; its fields are minute, hour, day, month and weekday", s.Cron, err)
	}
	var ok bool
	if t.cron, ok = parsed.(*cron.SpecSchedule); !ok {
		return nil, errors.New("give an interval by itself, not as @every")
	}
	if t.next(time.Now()).IsZero() {
		return nil, fmt.Errorf("the cron line %q names a day that never comes", s.Cron)
	}
	return t, nil
}

// sundayAsZero rewrites the weekday 7, which crontabs allow and the library does not.
func sundayAsZero(line string) string {
	fields := strings.Fields(line)
	if len(fields) != 5 {
		return line
	}
	days := strings.Split(fields[4], ",")
	for i, day := range days {
		if from, ok := strings.CutSuffix(day, "-7"); ok {
			days[i] = from + "-6,0"
		} else if day == "7" {
			days[i] = "0"
		}
	}
	return strings.Join(append(fields[:4], strings.Join(days, ",")), " ")
}

func parseInterval(text string) (time.Duration, error) {
	every, err := time.ParseDuration(text)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 12)
		every = time.Duration(n) * 24 * time.Hour
	}
	if err != nil || every < time.Second {
		return 0, fmt.Errorf("the interval must be a second or more, such as 30s, 15m, 6h or 7d, not %q", text)
	}
	return every, nil
}

// first returns the first tick of a new schedule.
func (t *timing) first(now time.Time) time.Time {
	if t.cron == nil {
		return now
	}
	return t.next(now)
}

const everyHour = 1<<24 - 1

// next returns the first tick after the given one. A line that names hours goes by the clock on the wall: a time that
// is skipped when the clocks change falls an hour later, and one that is repeated counts the first time.
func (t *timing) next(after time.Time) time.Time {
	if t.cron == nil {
		return after.Add(t.every)
	}
	line := *t.cron
	if line.Location = t.zone; line.Hour&everyHour == everyHour {
		return line.Next(after)
	}
	line.Location = time.UTC
	_, offset := after.In(t.zone).Zone()
	for wall := after.UTC().Add(time.Duration(offset) * time.Second); ; {
		if wall = line.Next(wall); wall.IsZero() {
			return wall
		}
		if at := t.instant(wall); at.After(after) {
			return at
		}
	}
}

// instant returns when the zone's clocks first show wall, which is given in UTC.
func (t *timing) instant(wall time.Time) time.Time {
	_, before := wall.Add(-24 * time.Hour).In(t.zone).Zone()
	_, after := wall.Add(24 * time.Hour).In(t.zone).Zone()
	for _, offset := range []int{before, after} {
		at := wall.Add(-time.Duration(offset) * time.Second)
		if _, then := at.In(t.zone).Zone(); then == offset {
			return at
		}
	}
	return wall.Add(-time.Duration(before) * time.Second)
}

// catchUp returns the last tick from due on that is not after now, and how many came before it.
func (t *timing) catchUp(due, now time.Time) (last time.Time, missed int64) {
	if t.cron == nil {
		missed = max(0, int64(now.Sub(due)/t.every))
		return due.Add(time.Duration(missed) * t.every), missed
	}
	for next := t.next(due); !next.IsZero() && !next.After(now); next = t.next(due) {
		due, missed = next, missed+1
	}
	return due, missed
}
