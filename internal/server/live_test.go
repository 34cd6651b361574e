package server

import (
	"testing"

	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// runs evaluates the body of an async function in the page, and returns what it gives.
func (v *visitor) runs(body string) string {
	v.Helper()
	got, err := chromedp.Call(v.tab, runtime.Evaluate, runtime.EvaluateParams{
		Expression: "(async () => {" + body + "})()", AwaitPromise: new(true), ReturnByValue: new(true)})
	v.check(err)
	if got.ExceptionDetails != nil {
		v.Fatal(got.ExceptionDetails)
	}
	return string(got.Result.Value)
}

func TestARefreshKeepsTheFocusAndDoesNotCallOffLeaving(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	batch := r.enqueue(r.productTask(), products(1, 1)...)
	v := r.visit()
	v.open("/batches/" + batch)
	v.sees("#no-worker", "No worker is running")
	v.reach("#pause")
	r.exec(`INSERT INTO rote.workers (name, queues, lease_until) VALUES ('idle', '{default}', now() + interval '1 hour')`)
	v.misses("#no-worker")
	if !v.holds(`document.activeElement.id === "pause"`) {
		t.Error("the button lost the focus when the notice above it went")
	}

	// The page's clock stands still, and its reloads are counted and called off.
	const reloads = `
		const {load} = await import("/assets/client.js"), now = performance.now(), counts = [];
		let n = 0;
		navigation.addEventListener("navigate", (e) => { n++; e.preventDefault(); });
		dispatchEvent(new Event("beforeunload"));
		for (const later of [0, 3600000]) {
			performance.now = () => now + later;
			for (const status of [401, 404]) {
				window.fetch = async () => new Response("", {status});
				await load("/").catch(() => {});
				counts.push(n);
			}
		}
		return counts;`
	v.open("/new")
	if got := v.runs(reloads); got != "[0,0,1,2]" {
		t.Errorf("after a 401 and a 404 while leaving, and again much later, the page had reloaded %s times", got)
	}
}
