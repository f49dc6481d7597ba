_unspool() {
	local -a subcommands
	local usual=collect
	_unspool_commands
	[[ $words[1] == *-analyze ]] && usual=cluster
	if ((CURRENT > 2 && $+functions[_unspool_of_$words[2]])); then
		shift words
		((CURRENT--))
		_unspool_of_$words[1]
	elif ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
		_describe command subcommands || _command_names -e
	elif (($+functions[_unspool_of_$usual])); then
		_unspool_of_$usual
	fi
}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
	_unspool "$@"
else
	compdef _unspool unspool unspool-analyze
fi
