# Before each prompt, prints the regressions that none has shown yet. Until there is one, it starts no process.
$global:GpuvigilProgram = @PROGRAM@
$global:GpuvigilNews = @NEWS@
if (-not (Test-Path variable:global:GpuvigilInnerPrompt)) {
    $global:GpuvigilInnerPrompt = $function:prompt
    function global:prompt {
        $succeeded = $?
        if ([IO.Directory]::Exists($global:GpuvigilNews) -and [IO.File]::Exists($global:GpuvigilProgram)) {
            # Started like this it writes straight to the console, and $LASTEXITCODE stays.
            $start = [Diagnostics.ProcessStartInfo]::new($global:GpuvigilProgram, 'prompt')
            $start.UseShellExecute = $false
            [Diagnostics.Process]::Start($start).WaitForExit()
        }
        if (-not $succeeded) { Write-Error '' -ErrorAction Ignore }  # For a prompt that shows $?.
        & $global:GpuvigilInnerPrompt
    }
}
