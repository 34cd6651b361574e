// Package inspect has moved to app and views.
package inspect

import "github.com/rote/rote/internal/store/views"

// Report has moved.
//
//go:fix inline
type Report = views.Report
