package settings

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestDeclarations(t *testing.T) {
	seen := map[string]bool{}
	for _, d := range all {
		if seen[d.Name] || d.Help == "" {
			t.Errorf("%s is declared twice or has no help", d.Name)
		}
		seen[d.Name] = true
		if _, err := d.parse(d.Default); d.Default != "" && err != nil {
			t.Errorf("%s has a bad default: %v", d.Name, err)
		}
	}
}

func TestValuesAndDefaults(t *testing.T) {
	s, err := From(map[string]string{"ROTE_ALLOW_HOSTS": "a.test, 10.0.0.0/8,", "ROTE_MODEL": " "})
	if err != nil || !slices.Equal(AllowHosts.Get(s), []string{"a.test", "10.0.0.0/8"}) || Model.Get(s) != Model.Default {
		t.Errorf("got %+v, %v", s, err)
	}
	if changed := ModelTimeout.With(s, time.Second); ModelTimeout.Get(changed) != time.Second || ModelTimeout.Get(s) != 5*time.Minute {
		t.Error("With must change the copy alone")
	}
}

func TestEveryBadValueIsReportedWithoutSecrets(t *testing.T) {
	_, err := From(map[string]string{"ROTE_LOG": "loud", "OPENAI_BASE_URL": "me:hunter2@host"})
	if err == nil || !strings.Contains(err.Error(), "ROTE_LOG=loud") || !strings.Contains(err.Error(), "OPENAI_BASE_URL") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
