package settings

import (
	"errors"
	"regexp"
	"strconv"
	"time"
)

// How a worker keeps house.
var (
	Retention = define(Info{
		Name: "ROTE_RETENTION",
		Help: "How long workers keep a finished batch, such as 30d. Unset, batches are kept until `rote prune`.",
	}, ParseAge)
	Grace = define(Info{
		Name: "ROTE_GRACE", Default: "20s",
		Help: "How long a stopping worker waits for jobs that have begun a commit step. Other jobs get a tenth of it.",
	}, duration)
	JobTimeout = define(Info{
		Name: "ROTE_JOB_TIMEOUT", Default: "1h",
		Help: "How long an attempt may work at a stretch. Waits for a host, a tab or a learner do not count.",
	}, duration)
)

var days = regexp.MustCompile(`^(\d{1,4})d$`)

// ParseAge reads a time that may also be given in days.
func ParseAge(s string) (time.Duration, error) {
	if m := days.FindStringSubmatch(s); m != nil {
		n, _ := strconv.Atoi(m[1])
		s = strconv.Itoa(n*24) + "h"
	}
	age, err := duration(s)
	if err != nil {
		return 0, errors.New("must be a time above zero, such as 12h or 30d")
	}
	return age, nil
}
