package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
)

// The model.
var (
	Model = define(Info{
		Name: "ROTE_MODEL", Default: "gpt-6-luna",
		Help: "The name of the model. With no OPENAI_BASE_URL, it may be a fetched model or a .gguf file, " +
			"which rote runs itself.",
	}, text)
	ModelURL = define(Info{
		Name: "OPENAI_BASE_URL", Secret: true,
		Help: "An OpenAI-compatible endpoint, such as http://localhost:11434/v1. Unset, it is OpenAI's.",
	}, webURL)
	ModelKey = define(Info{
		Name: "OPENAI_API_KEY", Secret: true,
		Help: "The endpoint's key. A local server needs none.",
	}, text)
	ModelTimeout = define(Info{
		Name: "ROTE_MODEL_TIMEOUT", Default: "5m",
		Help: "How long one model call may take. Waiting at the server behind the worker's other calls does not count.",
	}, duration)
	ModelPatience = define(Info{
		Name: "ROTE_MODEL_PATIENCE", Default: "15m",
		Help: "How long jobs wait out an outage or rate limit of the model before they use up retries.",
	}, duration)
	ModelConcurrency = define(Info{
		Name: "ROTE_MODEL_CONCURRENCY", Default: "16",
		Help: "How many model calls one worker makes at a time.",
	}, count)
	ModelTemperature = define(Info{
		Name: "ROTE_MODEL_TEMPERATURE",
		Help: "The temperature of every call, from 0 to 2. Unset, it is 0 or the endpoint's own, by the kind of question.",
	}, temperature)
	ModelParams = define(Info{
		Name: "ROTE_MODEL_PARAMS",
		Help: `A JSON object whose fields are set in every request, such as {"reasoning_effort":"low"}. ` +
			`A null leaves a field out.`,
	}, requestFields)
	ModelExam = define(Info{
		Name: "ROTE_MODEL_EXAM", Default: "on",
		Help: "Set it to off to trust a model without its short exam.",
	}, oneOf("on", "off"))
	ModelPrompts = define(Info{
		Name: "ROTE_MODEL_PROMPTS", Default: "auto",
		Help: "With large, a model is shown whole pages. With small, it is asked field by field. With auto, the exam decides.",
	}, oneOf("auto", "large", "small"))
	ModelHub = define(Info{
		Name: "HF_ENDPOINT", Default: "https://huggingface.co", Secret: true,
		Help: "Hugging Face or a mirror of it, from which models are fetched.",
	}, webURL)
)

// The second, stronger model.
var (
	StrongModel = define(Info{
		Name: "ROTE_STRONG_MODEL",
		Help: "A stronger model, for what the first one fails at and for audits.",
	}, text)
	StrongURL = define(Info{
		Name: "ROTE_STRONG_BASE_URL", Secret: true,
		Help: "The stronger model's endpoint. Unset, it is that of OPENAI_BASE_URL.",
	}, webURL)
	StrongKey = define(Info{
		Name: "ROTE_STRONG_API_KEY", Secret: true,
		Help: "The stronger model's key. Unset, it is OPENAI_API_KEY at the same endpoint, and none at another.",
	}, text)
)

// temperature gives a pointer, since 0 is not the same as unset.
func temperature(s string) (*float64, error) {
	if t, err := strconv.ParseFloat(s, 64); err == nil && t >= 0 && t <= 2 {
		return &t, nil
	}
	return nil, errors.New("must be a number from 0 to 2")
}

func requestFields(s string) (fields map[string]json.RawMessage, err error) {
	if json.Unmarshal([]byte(s), &fields) != nil || fields == nil {
		return nil, errors.New(`must be a JSON object, such as {"top_p":0.9}`)
	}
	for _, name := range []string{"model", "messages", "stream"} {
		if fields[name] != nil {
			return nil, fmt.Errorf("cannot set %q, which is rote's to set", name)
		}
	}
	return fields, nil
}
