package server

import (
	"testing"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/task"
)

// pressStale presses a button of a page that has not refreshed itself since change was made.
func (v *visitor) pressStale(path, button string, change func()) {
	v.Helper()
	v.open(path)
	v.reach(button)
	v.still(button)
	change()
	v.keys("\r")
	v.rest()
	if v.holds(`document.querySelector("#confirm").open`) {
		v.press("#confirm-yes")
	}
}

func (r *rig) wantCount(want int, sql string) {
	r.Helper()
	var got int
	if r.check(r.db.QueryRow(r.Context(), `SELECT count(*) FROM `+sql).Scan(&got)); got != want {
		r.Errorf("%d of %s, want %d", got, sql, want)
	}
}

// readAgainInVain leaves the jobs of all batches as suspect results that have only just finished.
const readAgainInVain = `UPDATE rote.jobs SET state = 'succeeded', suspect = true, data = '{}', attempt = attempt + 1,
	finished_at = now(), finish_order = nextval('rote.finish_order')`

func TestAStaleTabLeavesAloneWhatHasTakenThePlaceOfWhatItShows(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	v := r.visit()
	const refused = "Nothing was changed"

	replace := func() {
		r.api("POST /schedules", object{"task": r.productTask(), "rows": products(1, 1), "cron": farOff, "replace": true})
	}
	replace()
	for button, told := range map[string]string{"#remove": refused, "#pause": refused, "#run": "has been replaced"} {
		v.pressStale("/schedules/kettles", button, replace)
		v.told(told)
	}
	r.wantCount(1, `rote.schedules WHERE NOT paused`)
	r.wantCount(0, `rote.batches`)
	v.pressStale("/schedules/kettles", "#remove", func() {})
	v.sees("h1", "Schedules")
	r.wantCount(0, `rote.schedules`)

	r.exec(`INSERT INTO rote.recipes (digest, site, task, instruction) VALUES ('d', 'shop.example', 'kettles', '')`)
	correct := func(data string) {
		page := task.Example{URL: "https://shop.example/p/1", Data: []byte(data)}
		r.check(cache.NewStore(r.db).Correct(r.Context(), 1, cache.Correction{Example: page}, nil))
	}
	v.pressStale("/recipes/1", "#forget", func() { correct(`{"price": 1}`) })
	v.told(refused)
	v.pressStale("/recipes/1", "#corrections button", func() { correct(`{"price": 2}`) })
	v.told(refused)
	r.wantCount(1, `rote.corrections`)
	v.press("#corrections button")
	v.told("Withdrawn")
	r.wantCount(0, `rote.corrections`)

	learn := func(name string) {
		r.exec(`INSERT INTO rote.plans (lesson, task, site, instruction, place, plan)
			VALUES ('l', $1, 's', 'Save', 0, '{}')`, name)
	}
	learn("suppliers")
	v.pressStale("/plans", "#plan-1 button", func() { learn("suppliers") })
	v.told(refused)
	v.pressStale("/plans", "#plan-1 button", func() { learn("another") })
	v.told("Forgotten")
	r.wantCount(1, `rote.plans`)

	// The second batch is in a chain with the first, so a retry of either reaches both.
	r.enqueue(r.productTask(), products(1, 1)...)
	r.enqueue(r.productTask(), products(2, 2)...)
	r.exec(`UPDATE rote.batches SET chain = '{1,2}'`)
	r.exec(readAgainInVain)
	const readAgain = "#concern-suspect-1-0- button"
	v.pressStale("/", readAgain, func() { r.exec(readAgainInVain) })
	v.told(refused)
	r.wantCount(0, `rote.jobs WHERE state = 'queued'`)
	v.pressStale("/", readAgain, func() {})
	v.told("Queued 2 jobs")
}
