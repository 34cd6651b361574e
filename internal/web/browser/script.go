package browser

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	cdpdom "github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// eachFrame calls visit for the main frame and then for the others, which may go away meanwhile.
func (t *tab) eachFrame(ctx context.Context, visit func(cdp.FrameID) error) error {
	if err := visit(t.main); err != nil {
		return err
	}
	t.mu.Lock()
	frames := maps.Clone(t.frames)
	t.mu.Unlock()
	for frame := range frames {
		if err := visit(frame); err != nil && !refused(err) {
			return err
		}
	}
	return context.Cause(ctx)
}

// run calls a JavaScript function in a frame, waits for it, and decodes what it returns.
func (t *tab) run(ctx context.Context, frame cdp.FrameID, result any, function string, args ...any) error {
	if frame != t.main {
		document, err := t.frameDocument(ctx, frame)
		if err != nil {
			return err
		}
		return t.runOn(ctx, document, result, function, args...)
	}
	encoded, err := jsonv2.Marshal(args, chromedp.DefaultMarshalOptions)
	if err != nil {
		return err
	}
	return t.evaluate(ctx, runtime.CommandEvaluate,
		map[string]any{"expression": fmt.Sprintf("(%s).apply(document, %s)", function, encoded)}, result)
}

// watcher calls a function of watch.js in a frame. Where that is not loaded, result stays as it is.
func (t *tab) watcher(ctx context.Context, frame cdp.FrameID, result any, name string, args ...any) error {
	return t.run(ctx, frame, result, `function (...args) { return window[Symbol.for("rote")]?.`+name+`(...args) }`, args...)
}

// runOn is run with an object of the page as the function's this.
func (t *tab) runOn(ctx context.Context, object runtime.RemoteObjectID, result any, function string, args ...any) error {
	arguments := make([]map[string]any, len(args))
	for i, arg := range args {
		arguments[i] = map[string]any{"value": arg}
	}
	return t.evaluate(ctx, runtime.CommandCallFunctionOn,
		map[string]any{"objectId": object, "functionDeclaration": function, "arguments": arguments}, result)
}

// evaluate decodes a script's value into result, or gives a handle on it if result points to one.
func (t *tab) evaluate(ctx context.Context, method string, params map[string]any, result any) error {
	handle, wantsHandle := result.(*runtime.RemoteObjectID)
	params["awaitPromise"], params["returnByValue"] = true, !wantsHandle
	var reply runtime.EvaluateResult
	switch err := t.call(ctx, method, params, &reply); {
	case err != nil:
		return err
	case reply.ExceptionDetails != nil:
		// Like a refusal, it is most often a document that has been replaced.
		return &cdproto.Error{Message: "script failed in the page: " +
			cmp.Or(reply.ExceptionDetails.Exception, &runtime.RemoteObject{}).Description}
	case wantsHandle:
		*handle = reply.Result.ObjectID
	case result != nil && len(reply.Result.Value) > 0:
		return jsonv2.Unmarshal(reply.Result.Value, result, chromedp.DefaultUnmarshalOptions)
	}
	return nil
}

func (t *tab) frameDocument(ctx context.Context, frame cdp.FrameID) (handle runtime.RemoteObjectID, err error) {
	t.locked(func() { handle = t.frames[frame] })
	if handle != "" {
		return handle, nil
	}
	owner, err := ask(ctx, t.session, cdpdom.GetFrameOwner, cdpdom.GetFrameOwnerParams{FrameID: frame})
	if err != nil {
		return "", err
	}
	var described struct {
		Node struct {
			Document struct {
				ID cdp.BackendNodeID `json:"backendNodeId"`
			} `json:"contentDocument"`
		} `json:"node"`
	}
	params := cdpdom.DescribeNodeParams{BackendNodeID: owner.BackendNodeID}
	if err := t.call(ctx, cdpdom.CommandDescribeNode, params, &described); err != nil {
		return "", err
	}
	if handle, err = t.resolve(ctx, described.Node.Document.ID); err != nil {
		return "", err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, attached := t.frames[frame]; attached {
		t.frames[frame] = handle
	}
	return handle, nil
}

func (t *tab) resolve(ctx context.Context, node cdp.BackendNodeID) (runtime.RemoteObjectID, error) {
	resolved, err := ask(ctx, t.session, cdpdom.ResolveNode, cdpdom.ResolveNodeParams{BackendNodeID: node})
	if err != nil {
		return "", err
	}
	return resolved.Object.ObjectID, nil
}
