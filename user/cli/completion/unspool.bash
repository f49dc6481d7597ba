_unspool_offer() {
	local prefix='' word=$current
	if [[ $word == *,* ]]; then
		prefix=${word%,*},
		word=${word##*,}
	fi
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -P "$prefix" -W "$1" -- "$word")
}

_unspool_offer_paths() {
	compopt -o filenames 2>/dev/null
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$1" -- "$current")
}

_unspool() {
	local current=${COMP_WORDS[COMP_CWORD]} command=collect first=1 i word values='' operands=0
	local options_ended=''
	COMPREPLY=()
	[[ ${COMP_WORDS[0]} == *-analyze ]] && command=cluster
	if ((COMP_CWORD > 1)) && [[ " $(_unspool_commands) " == *" ${COMP_WORDS[1]} "* ]]; then
		command=${COMP_WORDS[1]}
		first=2
	fi

	# bash splits words at "=" and ":". `values` says what the option before the cursor takes.
	for ((i = first; i < COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]}
		if [[ $word == [=:] ]]; then
			values=${values:-@any}
		elif [[ $values ]]; then
			values=''
		elif [[ $word == -- ]]; then
			options_ended=1
		elif [[ $word == -* && ! $options_ended ]]; then
			values=$(_unspool_values "$command" "$word")
		else
			operands=1
			[[ $command == collect ]] && break
		fi
	done
	[[ $current == = ]] && current=''

	if [[ $values == @files ]]; then
		_unspool_offer_paths -f
	elif [[ $values == @directories ]]; then
		_unspool_offer_paths -d
	elif [[ $values ]]; then
		[[ $values == @any ]] || _unspool_offer "$values"
	elif [[ $command == collect ]] && ((operands)); then
		_unspool_offer_paths -f
	elif [[ $current == -* && ! $options_ended ]]; then
		_unspool_offer "$(_unspool_options "$command")"
	elif ((COMP_CWORD == 1)) && [[ $current != */* ]]; then
		_unspool_offer "$(_unspool_commands)"
		((${#COMPREPLY[@]})) || _unspool_offer_paths -c
	elif [[ $command == collect ]]; then
		_unspool_offer_paths -c
	elif [[ $(_unspool_operands "$command") ]]; then
		((operands)) || _unspool_offer "$(_unspool_operands "$command")"
	else
		_unspool_offer_paths -f
	fi
}

complete -F _unspool unspool unspool-analyze
