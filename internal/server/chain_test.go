package server

import "testing"

func TestAChainOverHTTP(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const read = "{name: read, url: 'https://shop.example/', schema: {type: object, properties: {name: {type: string}}}}"
	enter := func(step string) object {
		return object{"task": read, "then": []string{"url: https://erp.example/\nsteps:\n- " + step}}
	}
	r.wantText(r.refused("bad_input", "POST /batches", enter("click: '{{nme}}'")), "then-1:3", "did you mean")
	r.wantText(r.refused("bad_task", "POST /batches", enter("{upload: Scan, value: '{{name}}'}")), "cannot upload")
	last := r.api("POST /batches", enter("click: '{{name}}'")).get("batch").Str
	first := r.api("GET /batches/"+last, nil).get("source_batch").Str
	r.wantText(r.api("GET /batches/"+first, nil).text, `"next_batch":"`+last+`"`, `"task":"read"`)
	r.wantText(r.api("GET /batches/"+last+"/task", nil).text, `"no_uploads":true`)
	v := r.visit()
	v.open("/batches/" + last)
	v.sees("#chain", "results of batch "+first)
	r.api("POST /batches/"+last+"/cancel", nil)
	r.wantText(r.api("GET /batches/"+first, nil).text, `"canceled":1`)
}
