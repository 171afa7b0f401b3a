; The Windows installer. It installs for one user, so it needs no administrator.
; installer.py puts VERSION, INSTALLER, KILOBYTES and the macro ForEachSuffix in front.

Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor zlib

!define CLASSES "Software\Classes"
!define APPLICATION "${CLASSES}\Applications\grainless.exe"
!define PHOTO "Grainless.Photo"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\Grainless"

Name "Grainless ${VERSION}"
OutFile "${INSTALLER}"
InstallDir "$LOCALAPPDATA\Programs\Grainless"
InstallDirRegKey HKCU "${LISTING}" "InstallLocation"
BrandingText " "

!include LogicLib.nsh
!include MUI2.nsh
!define MUI_ICON "grainless.ico"
!define MUI_UNICON "grainless.ico"
!define MUI_FINISHPAGE_RUN "$INSTDIR\grainless.exe"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Offers Grainless under "Open with", and leaves the default program as it is.
!macro Offer SUFFIX
  WriteRegStr HKCU "${CLASSES}\${SUFFIX}\OpenWithProgids" "${PHOTO}" ""
  WriteRegStr HKCU "${APPLICATION}\SupportedTypes" "${SUFFIX}" ""
!macroend

!macro Withdraw SUFFIX
  DeleteRegValue HKCU "${CLASSES}\${SUFFIX}\OpenWithProgids" "${PHOTO}"
  DeleteRegKey /ifempty HKCU "${CLASSES}\${SUFFIX}\OpenWithProgids"
  DeleteRegKey /ifempty HKCU "${CLASSES}\${SUFFIX}"
!macroend

!macro TellExplorer
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; SHCNE_ASSOCCHANGED
!macroend

; Windows opens no running program for writing.
!macro WaitUntilClosed PROGRAM
  ${DoWhile} ${FileExists} "$INSTDIR\${PROGRAM}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${PROGRAM}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Grainless is running. Close it, and try again." /SD IDCANCEL IDCANCEL`
      Abort "Grainless is running."
    ${EndIf}
  ${Loop}
!macroend

; By name, since the folder may hold the user's files too.
!macro RemoveProgram
  !insertmacro WaitUntilClosed grainless.exe
  !insertmacro WaitUntilClosed grainless-console.exe
  RMDir /r "$INSTDIR\_internal"
  RMDir /r "$INSTDIR\licences"
  RMDir /r "$INSTDIR\manual"
  Delete "$INSTDIR\grainless.exe"
  Delete "$INSTDIR\grainless-console.exe"
  Delete "$INSTDIR\LICENSE"
  Delete "$INSTDIR\NOTICES.md"
!macroend

Section
  ${If} ${FileExists} "$INSTDIR\grainless.exe" ; an older version's libraries must not mix with these
    !insertmacro RemoveProgram
  ${ElseIf} ${FileExists} "$INSTDIR\_internal"
  ${OrIf} ${FileExists} "$INSTDIR\licences"
  ${OrIf} ${FileExists} "$INSTDIR\manual"
    Abort "$INSTDIR holds other files that uninstalling would remove. Choose an empty folder."
  ${EndIf}
  SetOutPath "$INSTDIR"
  File "grainless\grainless.exe" ; first, so that an interrupted installation is known as ours
  File /r /x grainless.exe "grainless\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\Grainless.lnk" "$INSTDIR\grainless.exe"

  WriteRegStr HKCU "${CLASSES}\${PHOTO}" "" "Photo"
  WriteRegStr HKCU "${CLASSES}\${PHOTO}\Application" "ApplicationName" "Grainless"
  WriteRegStr HKCU "${CLASSES}\${PHOTO}\shell\open\command" "" '"$INSTDIR\grainless.exe" "%1"'
  WriteRegStr HKCU "${APPLICATION}" "FriendlyAppName" "Grainless"
  WriteRegStr HKCU "${APPLICATION}\shell\open\command" "" '"$INSTDIR\grainless.exe" "%1"'
  !insertmacro ForEachSuffix Offer
  !insertmacro TellExplorer

  WriteRegStr HKCU "${LISTING}" "DisplayName" "Grainless"
  WriteRegStr HKCU "${LISTING}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${LISTING}" "DisplayIcon" "$INSTDIR\grainless.exe"
  WriteRegStr HKCU "${LISTING}" "InstallLocation" "$INSTDIR"
  WriteRegStr HKCU "${LISTING}" "UninstallString" '"$INSTDIR\uninstall.exe"'
  WriteRegDWORD HKCU "${LISTING}" "EstimatedSize" ${KILOBYTES}
  WriteRegDWORD HKCU "${LISTING}" "NoModify" 1
  WriteRegDWORD HKCU "${LISTING}" "NoRepair" 1
SectionEnd

; The user's models, presets and preferences lie elsewhere, and stay.
Section "Uninstall"
  !insertmacro RemoveProgram
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\Grainless.lnk"

  !insertmacro ForEachSuffix Withdraw
  DeleteRegKey HKCU "${CLASSES}\${PHOTO}"
  DeleteRegKey HKCU "${APPLICATION}"
  DeleteRegKey HKCU "${LISTING}"
  !insertmacro TellExplorer
SectionEnd
