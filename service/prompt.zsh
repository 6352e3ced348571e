# Before each prompt, prints the regressions that none has shown yet. Until there is one, it starts no process.
typeset -g _gpuvigil_program=@PROGRAM@
typeset -g _gpuvigil_news=@NEWS@
_gpuvigil_prompt() {
  if [[ -d $_gpuvigil_news && -x $_gpuvigil_program ]]; then "$_gpuvigil_program" prompt; fi
  return 0
}
autoload -Uz add-zsh-hook
add-zsh-hook precmd _gpuvigil_prompt
