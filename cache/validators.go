package cache

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
)

// DistrustValidators records that the site changes pages without changing their ETag or Last-Modified. It saves the
// recipe as it is in a new version, with the span of results that may have been kept on the site's word.
func (l *Learner) DistrustValidators(ctx context.Context, reason string, span *Span) error {
	var also pgx.Batch
	also.Queue(`UPDATE rote.recipes SET false_validators = true WHERE id = $1`, l.ID)
	recipe := cmp.Or(l.Recipe, l.Recipe.Emptied())
	return l.save(ctx, recipe, reason, span, &also)
}
