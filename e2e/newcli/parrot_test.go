//go:build unix

package newcli

import (
	"context"

	"github.com/tidwall/gjson"

	"teamctl/internal/agent/cli"
	"teamctl/internal/usage"
)

// This file is all that teamctl knows of the made-up CLI.

func init() { cli.Register(parrot{}) }

type parrot struct{ cli.Base }

func (parrot) Traits() cli.Traits { return cli.Traits{Name: "parrot", Resumes: true} }

func (parrot) Command(a cli.Agent, t cli.Turn) cli.Command {
	mode := "--look"
	if t.Rights == cli.Teammate {
		mode = "--work"
	}
	return cli.Command{Args: append([]string{"parrot", mode, "--perch=" + t.Session}, a.Args...), Input: t.Prompt}
}

func (p parrot) Run(ctx context.Context, a cli.Agent, t cli.Turn) (cli.Answer, error) {
	return cli.Follow(ctx, p, a, t)
}

func (parrot) Reader() cli.Reader {
	return func(record gjson.Result, p *cli.Progress) {
		p.Answer.Session, p.Answer.Text = record.Get("perch").Str, record.Get("squawk").Str
		p.Answer.Usage.Tokens = usage.Tokens{Input: record.Get("seeds").Int()}
		p.Finished = true
		if record.Get("asleep").Bool() {
			p.Failure, p.Setback = "it is asleep", &cli.Setback{Cause: cli.Outage, Words: "it is asleep"}
		}
	}
}
