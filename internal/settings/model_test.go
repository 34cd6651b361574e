package settings

import (
	"fmt"
	"strings"
	"testing"
)

func TestRequestSettings(t *testing.T) {
	s, err := From(map[string]string{"ROTE_MODEL_TEMPERATURE": "0", "ROTE_MODEL_PARAMS": `{"seed": 7}`})
	if err != nil || *ModelTemperature.Get(s) != 0 || string(ModelParams.Get(s)["seed"]) != "7" || ModelTemperature.Get(Settings{}) != nil {
		t.Errorf("got %+v, %v", s, err)
	}
	for _, c := range [][3]string{
		{"ROTE_MODEL_TEMPERATURE", "NaN", "from 0 to 2"},
		{"ROTE_MODEL_TEMPERATURE", "2.5", "from 0 to 2"},
		{"ROTE_MODEL_PARAMS", "null", "a JSON object"},
		{"ROTE_MODEL_PARAMS", "seed=7", "a JSON object"},
		{"ROTE_MODEL_PARAMS", `{"stream":true}`, `cannot set "stream"`},
	} {
		if _, err := From(map[string]string{c[0]: c[1]}); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("%s=%s: got %v", c[0], c[1], err)
		}
	}
}
