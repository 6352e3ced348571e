# Before each prompt, prints the regressions that none has shown yet. Until there is one, it starts no process.
_gpuvigil_program=@PROGRAM@
_gpuvigil_news=@NEWS@
_gpuvigil_prompt() {
  local last_status=$?
  if [[ -d $_gpuvigil_news && -x $_gpuvigil_program ]]; then "$_gpuvigil_program" prompt; fi
  return "$last_status"
}
if [[ ${PROMPT_COMMAND[*]-} != *_gpuvigil_prompt* ]]; then
  PROMPT_COMMAND="_gpuvigil_prompt${PROMPT_COMMAND:+;$PROMPT_COMMAND}"
fi
