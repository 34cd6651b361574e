package learned

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/rote/rote/internal/testenv"
)

func TestTheDigestOfAKeyStaysAsItWasStored(t *testing.T) {
	key := Key{Task: "add", Site: "https://erp.example", Instruction: "click Save", Place: 2}
	if key.digest() != sha256.Sum256([]byte(`["add","https://erp.example","click Save",2]`)) {
		t.Error("the digest has changed")
	}
}

func TestPlansAndOutcomesAreKeptNewestFirstUntilForgotten(t *testing.T) {
	db, _ := testenv.Database(t)
	ctx, store, plans := t.Context(), New(db), NewPlans[[]int](db)
	key := Key{Task: "add", Site: "https://erp.example", Instruction: "click Save"}
	for i := range keptPlans + 2 {
		if err := plans.Save(ctx, key, []int{i}); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := plans.Load(ctx, key, false); err != nil || len(got) != 16 || got[0][0] != 17 || got[15][0] != 2 {
		t.Errorf("the plans are %v, %v", got, err)
	}
	if got, err := NewestPlan[[]int](ctx, store, Key{Task: "add", Instruction: "click Save"}); err != nil || (*got)[0] != 17 {
		t.Errorf("the newest plan is %v, %v", got, err)
	}

	type known struct {
		Answer         struct{ Status int }
		Meaning, Quote string
	}
	for _, meaning := range []string{"refused", "saved"} {
		err := store.SaveOutcome(ctx, key, struct{ Status int }{200}, meaning, "Done")
		if knows, _ := store.KnowsSuccess(ctx, key.Task, key.Site); err != nil || knows != (meaning == "saved") {
			t.Errorf("after %s, a success is known: %t, %v", meaning, knows, err)
		}
	}
	if got, err := Outcomes[known](ctx, store, key); err != nil || fmt.Sprint(got) != "[{{200} saved Done} {{200} refused Done}]" {
		t.Errorf("the outcomes are %v, %v", got, err)
	}
	if n, err := store.Forget(ctx, "add"); err != nil || n != 18 {
		t.Errorf("forgot %d, %v", n, err)
	}
}
