package task

// NeedsBrowser reports whether every job of the task opens a browser.
func (t *Task) NeedsBrowser() bool {
	return t.acts() || t.Render == RenderAlways || t.Scroll && t.Render != RenderNever
}
