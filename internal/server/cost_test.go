package server

import (
	"fmt"
	"testing"
)

func TestABatchShowsWhatItCost(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.work("")
	id := r.enqueue(r.productTask(), products(1, 20)...)
	r.settled(id)
	b := newContract(r).call("GET /batches/{batch}", nil, id)
	spent := (b.get("prompt_tokens").Num*1000 + b.get("completion_tokens").Num*4000) / 1e6
	every := fmt.Sprintf("%.2f", b.get("cost.every_page.most").Num)
	if b.get("cost.spent.most").Num != spent || every != fmt.Sprintf("%.2f", spent/b.get("model_calls").Num*20) {
		t.Errorf("want a cost of %v: %s", spent, b.text)
	}
	r.wantText(r.send("GET /batches/"+id, nil).text, fmt.Sprintf("Cost <b>$%.2f</b>", spent), "would have cost about <b>$"+every)
}
