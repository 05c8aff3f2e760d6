@echo off
rem Double-click this to start Millsight's app. Tables and models are kept in the folder that the next lines name.
rem It is outside Documents, since OneDrive would copy the store while it is being written.
setlocal
set "work=%USERPROFILE%\Millsight work"
set "python=%~dp0.venv\Scripts\python.exe"
if not exist "%python%" (
  echo Millsight is not installed yet. Run the two commands in README.md first.
  pause
  exit /b 2
)
if not exist "%work%" mkdir "%work%"
cd /d "%work%"
if errorlevel 1 pause
if errorlevel 1 exit /b 2
title Millsight: close this window to stop
"%python%" -m millsight app %*
if errorlevel 1 pause
